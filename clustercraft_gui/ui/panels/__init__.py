"""The side bar's panels. Each owns its controls and actions."""
