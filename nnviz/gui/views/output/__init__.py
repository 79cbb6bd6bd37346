"""The Output panel: a headline, over whichever views suit the task."""
