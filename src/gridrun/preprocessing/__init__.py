"""What both studies use: coded answers, representations and selectors."""
