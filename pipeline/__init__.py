"""The newsfuse library: one subpackage for each step of the flow."""
