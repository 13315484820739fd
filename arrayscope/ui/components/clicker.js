// A clicker sends PageUp and PageDown. They are caught first, or a focused slider would take them.
const BUTTONS = { PageUp: "tour-back", PageDown: "tour-next" };

export default function () {
  const press = (event) => {
    const name = BUTTONS[event.key];
    if (!name || event.ctrlKey || event.altKey || event.metaKey) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (event.repeat) return;
    document.querySelector(`.st-key-${name} button`)?.click();
    document.querySelector('[data-testid="stMain"]')?.scrollTo(0, 0);
  };
  window.addEventListener("keydown", press, true);
  return () => window.removeEventListener("keydown", press, true);
}
