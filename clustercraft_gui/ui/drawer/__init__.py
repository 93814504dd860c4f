"""The pages that open below the images when they are asked for."""
