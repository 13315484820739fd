"""Each page's query parameters and presets, one module a page."""
