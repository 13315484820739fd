import traceback

import jax
import jax.numpy as jnp
import pytest

from explorers.start.symptoms import SYMPTOMS, follow
from pages.common import shared_controls


def where_to(text):
    lead = follow(text)
    link = lead.error.link if lead.error and lead.error.link else lead.symptoms[0].link
    return " ".join([link.page, *link.params.values()])


def test_every_symptom_leads_to_itself_by_a_valid_link():
    for symptom in SYMPTOMS:
        assert follow(symptom.text).symptoms[:1] == (symptom,)
        controls = {one.name: one for one in shared_controls.of_page(symptom.link.page)}
        for name, text in symptom.link.params.items():
            controls[name].validate(text)


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("NaNs in my grads", "gradients graph"),
        ("gradients are all 0.0", "gradients zero"),
        ("the derivative of relu is 0.5?", "gradients kinks"),
        ("it recompiles for each batch", "tracing cache"),
        ("the first call takes ages", "tracing loop"),
        ("dropout mask doesn’t change", "random loop"),
        ("the loss won't go down", "shapes loss"),
        ("float64 is ignored", "precision late-x64"),
        ("loss is nan in fp16", "precision own"),
        ("will my model survive bfloat16?", "precision own"),
        ("different numbers on the GPU", "precision matmul"),
        ("my array is on the wrong GPU", "devices placement"),
        ("OOM with a larger batch", "fusion memory own"),
        ("RESOURCE_EXHAUSTED: Out of memory allocating 9 bytes.", "fusion memory own"),
        ("where does this all-gather come from", "devices own"),
    ],
)
def test_a_symptom_in_other_words_is_understood(text, place):
    assert where_to(text) == place


@pytest.mark.parametrize(
    ("mistake", "place"),
    [
        (lambda: jax.jit(lambda x: x if x > 0 else -x)(1.0), "tracing tracer if"),
        (lambda: jax.jit(lambda x: x[x > 0])(jnp.ones(2)), "tracing tracer mask"),
        (lambda: jax.jit(lambda n: range(n))(2), "tracing tracer range"),
        (lambda: jnp.ones((3, 4)) + jnp.ones(3), "shapes broadcast (3, 4) (3,)"),
        (lambda: jax.vmap(jnp.add)(jnp.ones(2), jnp.ones(3)), "shapes vmap 0"),
    ],
)
def test_a_pasted_traceback_leads_to_its_view(mistake, place):
    with pytest.raises(Exception) as raised:  # noqa: PT011
        mistake()
    assert where_to("".join(traceback.format_exception(raised.value))) == place


def test_text_that_fits_nothing_leads_nowhere():
    for text in ("hello", "💥" * 50_000):
        assert (follow(text).error, follow(text).symptoms) == (None, ())
