"""A call leaves every model, reference and donated array as it was, however it reaches them."""

import functools
import gc
import sys
import threading
import types
from concurrent.futures import ThreadPoolExecutor

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from arrayscope.engine.call import Call, split_options
from arrayscope.engine.preserving import preserved
from tests.tiers import sampled

X = np.linspace(0.1, 1, 16, dtype=np.float32).reshape(4, 4)


def in_another_module(state, use):
    helpers = types.ModuleType("helpers")
    vars(helpers).update(state=state, use=use)
    exec("def helper(x):\n    return use(globals()['sta' + 'te'], x)", vars(helpers))
    return Call(lambda x: helpers.helper(x), (X,))


def in_an_attribute(state, use):
    holder = types.SimpleNamespace(parts={"all": [state]})
    return Call(lambda holder, x: use(holder.parts["all"][0], x), (holder, X))


WAYS = {
    "argument": lambda state, use: Call(use, (state, X)),
    "partial": lambda state, use: Call(functools.partial(use, state), (X,)),
    "closure": lambda state, use: Call(lambda x: use(state, x), (X,)),
    "module": in_another_module,
    "attribute": in_an_attribute,
}
USES = {"run": Call.run, "trace": Call.trace}


def batch_norm(nnx):
    rngs = nnx.Rngs(0)
    return nnx.Sequential(nnx.BatchNorm(4, rngs=rngs), nnx.Dropout(0.3, rngs=rngs))


def same(first, second):
    pairs = zip(jax.tree.leaves(first), jax.tree.leaves(second), strict=True)
    return all(one is other and not one.is_deleted() for one, other in pairs)


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("way", WAYS)
def test_a_model_is_left_as_it_was(nnx, way, use):
    model = batch_norm(nnx)
    before = jax.tree.leaves(model)
    USES[use](WAYS[way](model, nnx.jit(lambda model, x: model(x), donate_argnums=0)))
    assert same(model, before)
    assert model(X).shape == X.shape
    assert not same(model, before)


@pytest.mark.parametrize("use", USES)
def test_a_model_is_left_as_it_was_by_a_function_that_raises(nnx, use):
    model = batch_norm(nnx)
    before = jax.tree.leaves(model)

    def fails(x):
        nnx.jit(lambda model, x: model(x))(model, x)
        model.eval()
        model.extra = 1
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        USES[use](Call(fails, (X,)))
    assert same(model, before)
    assert (model.layers[1].deterministic, hasattr(model, "extra")) == (False, False)


def test_a_model_survives_the_jit_that_flax_refuses(nnx):
    model = batch_norm(nnx)
    before = jax.tree.leaves(model)
    with pytest.raises(Exception, match="trace level"):
        Call(jax.jit(lambda x: nnx.jit(lambda model: model(x))(model)), (X,)).trace()
    assert same(model, before)


def test_a_model_survives_donation_and_a_frozen_collector(nnx):
    model = batch_norm(nnx)
    before = jax.tree.leaves(model)
    gc.freeze()
    try:
        with preserved():
            nnx.jit(lambda model, x: model(x), donate_argnums=0)(model, X)
    finally:
        gc.unfreeze()
    assert same(model, before)


def test_the_updates_of_a_captured_model_are_part_of_the_trace(nnx):
    model = nnx.BatchNorm(4, rngs=nnx.Rngs(0))
    _, updates = Call(lambda x: model(x), (X,)).trace().out_info
    assert [each.shape for each in updates] == [(4,), (4,)]


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("way", ["closure", "partial", "attribute"])
def test_what_the_function_changes_through_a_running_pool_is_put_back(nnx, way, use):
    state = types.SimpleNamespace(model=batch_norm(nnx), total=jax.new_ref(jnp.ones(3)))
    before, calls = jax.tree.leaves(state.model), []

    def update(state):
        state.total[...] += 1
        calls.append(state.model(X).shape)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        USES[use](WAYS[way](state, lambda state, x: (pool.submit(update, state).result(), x)[1]))
    assert calls
    assert same(state.model, before)
    assert (state.total[...] == 1).all()


def test_what_another_thread_trains_meanwhile_is_kept(nnx):
    count, go = nnx.Variable(jnp.zeros(())), threading.Event()

    def train():
        go.wait()
        count[...] += 1

    thread = threading.Thread(target=train)
    thread.start()
    Call(lambda x: (go.set(), thread.join(), x)[-1], (X,)).trace()
    assert count[...] == 1


@pytest.mark.parametrize("jit", [lambda f: f, jax.jit])
@pytest.mark.parametrize("use", sampled(USES, every=2))
@pytest.mark.parametrize("way", WAYS)
def test_a_reference_is_left_as_it_was(way, use, jit):
    def add(total, x):
        total[...] += x
        return total[...]

    total = jax.new_ref(jnp.ones((4, 4)))
    USES[use](WAYS[way](total, jit(add)))
    assert (total[...] == 1).all()


def test_a_compiled_function_may_write_to_a_reference_that_it_captures():
    total = jax.new_ref(jnp.ones(3))
    add = jax.jit(lambda: jax.ref.addupdate(total, ..., jnp.ones(3)))
    add(), add()
    with preserved():
        add()
        made = jax.new_ref(jnp.zeros(3))
        made[...] += total[...]
    assert (total[0], made[0]) == (3, 4)
    assert "__getattribute__" not in vars(jax.Ref)


@pytest.mark.parametrize("way", WAYS)
def test_a_donated_array_is_left_as_it_was(way):
    state = jnp.ones((4, 4))
    outcome = WAYS[way](state, jax.jit(lambda s, x: s + x, donate_argnums=0)).run()
    np.testing.assert_array_equal(outcome.result, state + X)


def test_a_run_names_what_it_returns_and_what_it_writes_in_place():
    def step(state, total, *, rate):
        state["w"] = state["w"] * rate
        total[...] += 1
        return types.SimpleNamespace(loss=state["b"].sum(), key=jax.random.key(0))

    state = {"w": jnp.ones(2), "b": jnp.ones(2)}
    call = Call(step, (state, jax.new_ref(jnp.zeros(()))), {"rate": 3})
    assert [leaf.name for leaf in call.leaves] == ["state['b']", "state['w']", "total", "rate"]
    arrays = {name: array.tolist() for name, array in call.run().arrays().items()}
    assert arrays == {"result.loss": 2, "state['w']": [3, 3], "total": 1}
    assert state["w"][0] == 1


def test_chosen_leaves_can_be_transformed_while_the_rest_stay_static():
    call = Call(lambda x, rows, how: getattr(x[:rows], how)(), (X, 2, "sum"))
    of_x = call.of_leaves(call.arrays)
    assert jax.grad(lambda x: of_x(x).result)(X).sum() == 8


def test_a_trace_keeps_loops_and_adds_nothing():
    call = Call(lambda x: jax.lax.fori_loop(0, 5, lambda _, t: t * 2, x), (X,))
    of_x = call.of_leaves(call.arrays)
    for closed in (call.trace().jaxpr, jax.make_jaxpr(lambda x: of_x(x).result)(X)):
        assert [eqn.primitive.name for eqn in closed.eqns] == ["scan"]


def test_a_reference_and_a_model_survive_a_gradient_without_jit(nnx):
    total, model = jax.new_ref(jnp.zeros(())), batch_norm(nnx)
    before = jax.tree.leaves(model)

    def loss(x):
        total[...] += 1
        return model(x).sum()

    call = Call(loss, (X,))
    jax.grad(lambda x: call.of_leaves(call.arrays)(x).result)(X)
    assert total[...] == 0
    assert same(model, before)


def test_a_model_among_the_arguments_gives_only_what_changed(nnx):
    model = nnx.BatchNorm(4, rngs=nnx.Rngs(0))
    _, updates = Call(lambda model, x: model(x), (model, X)).trace().out_info
    assert len(updates) == 2


class Plain:
    def __init__(self):
        self.w, self.layers, self.history, self.steps = jnp.ones(4), [{"b": jnp.ones(4)}], [], 0

    def step(self, x):
        self.w = self.w - x[0]
        self.layers[0]["b"] += x[0]
        self.history.append(self.w.sum())
        self.cache = {0: x, "x": x}
        self.steps += 1
        return self.w


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("way", WAYS)
def test_a_plain_object_keeps_its_arrays(way, use):
    model = Plain()
    before = model.w, model.layers[0]["b"]
    USES[use](WAYS[way](model, lambda model, x: model.step(x)))
    assert same((model.w, model.layers), before)
    assert (model.history, hasattr(model, "cache"), model.steps) == ([], False, 1)


@pytest.mark.parametrize("use", USES)
def test_global_and_enclosed_variables_keep_their_arrays(use):
    names = {"params": {"w": jnp.ones(4)}}
    exec("def update(x):\n    global params\n    params = {'w': params['w'] - x}", names)
    total = jnp.zeros(())
    before = names["params"]["w"], total

    def step(x):
        nonlocal total
        total += x.sum()
        names["update"](x)
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        USES[use](Call(step, (X,)))
    assert same((names["params"], total), before)


def test_an_object_that_returns_itself_gives_its_new_arrays():
    model = Plain()
    outcome = Call(lambda x: (model.step(x), vars(model).pop("cache"), model)[2], (X,)).run()
    np.testing.assert_allclose(outcome.arrays()["result.w"], 1 - X[0])


def test_options_go_to_jit_and_other_keywords_to_the_function():
    kwargs, options = split_options({"donate_argnums": 0, "rows": 2})
    traced = Call(lambda x, rows: x[:rows], (X,), kwargs).trace(**options)
    assert (traced.out_info.shape, traced.args_info[0][0].donated) == ((2, 4), True)


def test_a_result_in_place_of_the_function_is_named():
    with pytest.raises(TypeError, match=r"not audit\(f\(x\)\)"):
        Call(X, caller="audit")


def test_flax_is_not_imported_for_it(monkeypatch):
    monkeypatch.delitem(sys.modules, "flax.nnx", raising=False)
    assert Call(jnp.sum, (X,)).run().result == pytest.approx(X.sum())
    assert "flax.nnx" not in sys.modules
