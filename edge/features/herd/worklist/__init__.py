"""The daily worklist: an action, a deadline and reasons for each animal that needs attention."""
