const form = document.getElementById("answers");
const controls = [...form.querySelectorAll("[data-feature]")];
const language = document.documentElement.lang;
const say = (name, ...values) => texts[name].replace(/\{(\d)\}/g, (_, at) => values[at]);
const plain = (number, least = 0) =>
  number.toLocaleString(language, { useGrouping: false, minimumFractionDigits: least, maximumFractionDigits: 9 });
const percent = (share) => `${plain(Number((100 * share).toFixed(1)), 1)}%`;

// Either mark may be the decimal one, whatever the browser's language, so "1,250" has two readings.
function readings(typed) {
  const text = typed.replace(/\s/g, "").replace("−", "-");
  return [[".", ","], [",", "."]].flatMap(([decimal, group]) => {
    const whole = `(\\d*|[1-9]\\d{0,2}(\\${group}\\d{3})+)`;
    const fits = new RegExp(`^[-+]?${whole}(\\${decimal}\\d*)?$`).test(text) && /\d/.test(text);
    return fits ? [Number(text.replaceAll(group, "").replace(decimal, "."))] : [];
  });
}

// Gives the answer's effect, or the problem with it.
function read(control) {
  if (control.options) {
    const { effect, gap } = control.selectedOptions[0].dataset;
    return { effect: Number(effect), isGap: gap !== undefined };
  }
  const box = control.parentElement.querySelector("[type=checkbox]");
  control.disabled = Boolean(box?.checked);
  if (control.disabled) return { effect: Number(box.dataset.effect), isGap: true };
  const { cuts, effects, slope, limits } = JSON.parse(control.dataset.ranges);
  const [low, high] = limits ?? [-Infinity, Infinity];
  const values = [...new Set(readings(control.value))].filter((value) => low <= value && value <= high);
  if (!values.length) return { problem: limits ? say("range", plain(low), plain(high)) : say("number") };
  if (values.length > 1) return { problem: say("ambiguous", plain(Math.max(...values)), plain(Math.min(...values), 4)) };
  // At nine decimals, as the model reads numbers.
  const rounded = Math.round(values[0] * 1e9) / 1e9;
  return { effect: effects[cuts.filter((cut) => cut < rounded).length] + slope * values[0] };
}

function possibleEffects(control) {
  if (control.options) return [...control.options].map((option) => Number(option.dataset.effect));
  const { effects, slope } = JSON.parse(control.dataset.ranges);
  return slope ? [1] : effects;
}

const widest = controls.flatMap(possibleEffects).reduce((most, e) => Math.max(most, Math.abs(e)), 0.1);

function show(control, { effect = 0, problem = "" }) {
  const row = control.closest(".question");
  const width = 50 * Math.min(Math.abs(effect) / widest, 1);
  Object.assign(row.querySelector(".bar").style, {
    left: `${effect > 0 ? 50 : 50 - width}%`,
    width: `${width}%`,
    background: effect > 0 ? "var(--up)" : "var(--down)",
  });
  const factor = Number(Math.exp(effect).toPrecision(2));
  const words = factor === 1 ? say("average") : say(effect > 0 ? "raises" : "lowers", plain(factor));
  row.querySelector(".words").textContent = problem ? "" : words;
  if (!control.options) {
    row.querySelector(".problem").textContent = problem;
    control.setAttribute("aria-invalid", Boolean(problem));
  }
}

function refusal(answers) {
  const at = answers.findIndex((answer) => answer.problem);
  if (at >= 0) return say("mend", `${controls[at].labels[0].firstChild.textContent}. ${answers[at].problem}`);
  return answers.filter((answer) => answer.isGap).length > rule.mostUnknown ? say("unknown") : "";
}

function update() {
  const answers = controls.map(read);
  controls.forEach((control, at) => show(control, answers[at]));
  const refused = refusal(answers);
  const logOdds = answers.reduce((sum, answer) => sum + answer.effect, rule.base);
  const probability = 1 / (1 + Math.exp(-logOdds));
  const isFlagged = logOdds >= Math.log(rule.cutoff / (1 - rule.cutoff)) - 1e-8;
  let figure = percent(probability);
  if (probability < 0.001) figure = say("under", percent(0.001));
  if (probability > 0.999) figure = say("over", percent(0.999));
  const output = document.getElementById("probability");
  output.dataset.value = refused ? "" : probability;
  output.textContent = refused ? "–" : figure;
  document.getElementById("filled").style.width = refused ? 0 : `${100 * probability}%`;
  document.getElementById("verdict").textContent = refused || say(isFlagged ? "flagged" : "passed", percent(rule.cutoff));
  document.documentElement.style.scrollPaddingTop = `${document.querySelector(".result").offsetHeight + 24}px`;
}

for (const control of controls.filter((control) => !control.options)) {
  const start = JSON.parse(control.dataset.start);
  control.value = start === null ? "" : plain(start);
  if (new Set(readings(control.value)).size > 1) control.value = plain(start, 4);
}
form.addEventListener("input", update);
form.addEventListener("submit", (event) => event.preventDefault());
update();
