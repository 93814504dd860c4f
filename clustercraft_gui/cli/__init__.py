"""Arguments in, a job called, text out."""
