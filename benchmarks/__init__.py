"""Speed and error against other tools, and as users feel them."""
