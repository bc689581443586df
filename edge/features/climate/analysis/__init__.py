"""`penside causes`: mine and test rules that link pen readings to necrosis assessments."""
