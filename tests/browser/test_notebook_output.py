"""Reports as a notebook shows them: among its own styles, or with theirs stripped."""

import re

import jax.numpy as jnp
from playwright.sync_api import expect

import arrayscope

JUPYTERS_RULE = "<style>.output :not(pre) > code { background: grey }</style>"


def test_a_report_says_so_only_when_its_styles_are_gone(browser):
    audit = arrayscope.audit(jnp.expm1, 1e-4, formats="float32")
    others = arrayscope.explain(jnp.expm1, 1e-4), arrayscope.inspect(jnp.log, -1.0)
    with browser.new_page() as page:
        notice = page.locator(".arrayscope-unstyled")
        for report in (audit, audit.beside(jnp.exp), *others):
            markup = report._repr_html_()
            page.set_content(f'{JUPYTERS_RULE}<div class="output">{markup}</div>')
            expect(notice).to_be_hidden()
            expect(page.locator("code").first).to_have_css("background-color", "rgba(0, 0, 0, 0)")
            page.set_content(re.sub(r"<style>.*?</style>", "", markup, flags=re.DOTALL))
            expect(notice).to_be_visible()
