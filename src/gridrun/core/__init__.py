"""What every other package builds on: cells, steps, studies, errors and the privacy rule."""
