"""One short script a page: controls, an explorer call, figures."""
