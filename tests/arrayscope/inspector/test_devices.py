"""Several devices, and several processes."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[3]
ON_FOUR_DEVICES = """
import json, arrayscope, jax, jax.numpy as jnp, numpy as np
explicit = jax.make_mesh((4,), ("d",))
automatic = jax.sharding.Mesh(np.array(jax.devices()), ("d",))
def shifted_log(x):
    return jnp.log(x - jax.lax.pmean(x.min(), "d") / 4)
def total(x):
    return jnp.log(x).sum()
def pick(x):
    return x[(x[:1, 0] < 0) * len(x)]
def on_mesh(function, mesh, **specs):
    mapped = jax.shard_map(function, mesh=mesh, **specs) if specs else function
    call, placed = jax.jit(mapped), jax.NamedSharding(mesh, jax.P("d"))
    return lambda x: call(jax.device_put(x, placed))
rows = dict(in_specs=jax.P("d"), out_specs=jax.P("d"))
calls = {
    "pmap": jax.pmap(shifted_log, "d"), "shard_map": on_mesh(shifted_log, explicit, **rows),
    "explicit": on_mesh(total, explicit), "automatic": on_mesh(total, automatic),
    "index": on_mesh(pick, explicit, **rows),
}
found = {}
for name, call in calls.items():
    for width in (2, 2**19):
        x = np.full((4, width), 2, np.float32)
        with arrayscope.watch() as report:
            for step in range(4):
                x[3, 0] = -1 if step == 3 else 2
                call(x).block_until_ready()
        places = [(f.kind, f.line, f.step) for f in report.findings]
        found[f"{name} {width}"] = [report.complete, places]
step, w = jax.pmap(lambda w: w * 0.99), jnp.ones((4, 2))
with arrayscope.watch() as report:
    for _ in range(5):
        w = step(w)
print(json.dumps(found | {"healthy": report.clean}))
"""
EXPLICIT_LOOKUP = """
import json, arrayscope, jax, jax.numpy as jnp, numpy as np
def loss(table, ids):
    return table.at[ids].get(out_sharding=jax.P("d")).sum()
step, found = jax.jit(lambda table, ids: table - 0.1 * jax.grad(loss)(table, ids)), []
with jax.set_mesh(jax.make_mesh((4,), ("d",))):
    for width in (2, 2**18):
        with arrayscope.watch() as report:
            for last in (3, 3, 3, 3, 9):
                step(jnp.ones((8, width)), jax.device_put(np.array([0, 1, 2, last]), jax.P("d")))
        found.append([report.complete, [(f.kind, f.line, f.step) for f in report.findings]])
    table, ids = jnp.ones((8, 2)) / 3, jax.device_put(np.arange(4), jax.P("d"))
    found.append(0 < arrayscope.audit(step, table, ids, formats="bfloat16")["bfloat16"].error < 0.1)
    found.append(arrayscope.compare(loss, lambda t, i: np.sum(t[i] + 1), table, ids).verdict)
print(json.dumps(found))
"""
IN_TWO_PROCESSES = """
import json, sys, arrayscope, jax, jax.numpy as jnp, numpy as np
me, address = int(sys.argv[1]), f"127.0.0.1:{sys.argv[2]}"
on_loopback = dict(coordinator_bind_address=address, cluster_detection_method="deactivate")
jax.distributed.initialize(address, 2, me, **on_loopback)
rows = jax.NamedSharding(jax.sharding.Mesh(np.array(jax.devices()), ("d",)), jax.P("d"))
def step(x):
    return x - 1, jnp.log(x), x.sum()
def train():
    x = jax.make_array_from_callback((8,), rows, lambda at: np.float32([3.5] * 4 + [9] * 4)[at])
    call = jax.jit(step, donate_argnums=0)
    for _ in range(6):
        x, logs, total = call(x)
    return float(total)
for is_watched in (True, me == 0):
    report = arrayscope.inspect(train) if is_watched else train()
    if is_watched:
        places = [(f.kind, f.line, f.step) for f in report.findings]
        print(json.dumps([report.result, report.complete, places]))
"""


def start(folder, source, *arguments, **environment):
    (folder / "program.py").write_text(source)
    return subprocess.Popen(
        [sys.executable, "program.py", *arguments],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(ROOT), **environment},
        stdout=subprocess.PIPE,
        text=True,
    )


def test_a_fault_on_one_of_four_devices_has_its_line_and_step(tmp_path):
    found = json.loads(start(tmp_path, ON_FOUR_DEVICES, JAX_NUM_CPU_DEVICES="4").communicate()[0])
    assert found.pop("healthy")
    lines = {"pmap": 6, "shard_map": 6, "explicit": 8, "automatic": 8, "index": 10}
    for case, outcome in found.items():
        name = case.split()[0]
        kind = "oob-index" if name == "index" else "invalid-operation"
        assert outcome == [True, [[kind, lines[name], 3]]], case


def test_a_lookup_with_explicit_sharding_is_inspected_audited_and_compared(tmp_path):
    found = json.loads(start(tmp_path, EXPLICIT_LOOKUP, JAX_NUM_CPU_DEVICES="4").communicate()[0])
    assert found == [[True, [["oob-index", 4, 4]]]] * 2 + [True, "different"]


def test_each_process_reports_its_own_shards_and_waits_for_no_other(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    folders = [tmp_path / name for name in "01"]
    processes = [f.mkdir() or start(f, IN_TWO_PROCESSES, f.name, port) for f in folders]
    try:
        printed = [process.communicate(timeout=240)[0].splitlines() for process in processes]
    finally:
        for process in processes:
            process.kill()
    first, second = ([json.loads(line) for line in lines if line[:2] == "[1"] for lines in printed)
    assert first == [[10.0, True, [["invalid-operation", 8, 4]]]] * 2
    assert second == [[10.0, True, []]]
