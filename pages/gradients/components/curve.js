// The server sends a ready-made frame for every stop of x, so nothing is computed here.

// A run of key presses is reported once, when it pauses.
const KEY_PAUSE_MS = 250;
const DIRECTIONS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 };
const curves = new WeakMap();

class Curve {
  constructor(parent, template) {
    this.root = parent.appendChild(document.createElement("div"));
    this.root.innerHTML = template;
    this.input = this.root.querySelector("input");
    this.unanswered = [];
    this.input.oninput = () => this.moveTo(this.nearest(this.input.valueAsNumber));
    this.input.onchange = this.input.onpointerup = this.input.onpointercancel = () => this.settle(0);
    this.input.onkeydown = (event) => {
      // These belong to the lecturer's clicker.
      if (event.key === "PageUp" || event.key === "PageDown") event.preventDefault();
      const next = this.data.frames[this.index + DIRECTIONS[event.key]];
      if (event.key in DIRECTIONS) event.preventDefault();
      if (!next) return;
      this.moveTo(next);
      this.input.value = next.at;
      this.settle(KEY_PAUSE_MS);
    };
  }

  get index() {
    return this.data.frames.findIndex((frame) => frame.x === this.x);
  }

  nearest(at) {
    const closer = (a, b) => (Math.abs(b.at - at) < Math.abs(a.at - at) ? b : a);
    return this.data.frames.reduce(closer);
  }

  moveTo(frame) {
    clearTimeout(this.timer);
    this.moving = true;
    this.x = frame.x;
    this.draw();
  }

  settle(pause) {
    clearTimeout(this.timer);
    if (!this.moving) return;
    this.timer = setTimeout(() => {
      this.moving = false;
      this.unanswered.push(this.x);
      this.send("x", this.x);
    }, pause);
  }

  receive(data, send) {
    const { x, at } = data.frames[data.index];
    const sameCurve = data.curve === this.data?.curve;
    const repeated = sameCurve && x === this.data.frames[this.data.index].x;
    const answered = sameCurve ? this.unanswered.lastIndexOf(x) : -1;
    this.data = data;
    this.send = send;
    // The server's echo of an earlier position must not pull x back.
    if (this.index >= 0 && (repeated || answered >= 0)) {
      this.unanswered.splice(0, answered + 1);
    } else {
      clearTimeout(this.timer);
      this.moving = false;
      this.unanswered = [];
    }
    if (!this.moving && !this.unanswered.length) {
      this.x = x;
      this.input.value = at;
    }
    this.draw();
  }

  draw() {
    const { hidden, curve, slopes, frames } = this.data;
    const frame = frames[this.index];
    const slots = { curve, slopes, ...frame.slots };
    this.root.className = `curve ${frame.tone}${hidden ? " hidden" : ""}`;
    this.root.querySelector(".thumb").style.left = `${frame.at}%`;
    this.input.setAttribute("aria-valuetext", hidden ? slots.x : `${slots.x}, gradient ${slots.gradient}`);
    for (const slot of this.root.querySelectorAll("[data-slot]")) {
      const markup = slots[slot.dataset.slot];
      if (markup !== slot.markup) slot.innerHTML = slot.markup = markup;
    }
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  if (!curves.has(parentElement)) curves.set(parentElement, new Curve(parentElement, data.template));
  const curve = curves.get(parentElement);
  curve.receive(data, setTriggerValue);
  return whenRemoved(parentElement, () => clearTimeout(curve.timer));
}
