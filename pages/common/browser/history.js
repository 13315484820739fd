// One action makes one history entry, and a move through the history is told to the server as such.
//
// Streamlit adds an entry whenever the server writes the address, which one action may cause
// several times. So what a write does depends on what the visitor did last.
const [VISIT, BY_LINK] = ["_visit", "link-"]; // As in state.py.
const push = history.pushState.bind(history);
const replace = history.replaceState.bind(history);
const ignore = () => {};
let nextWrite = replace;
let [hasActed, isUnanswered, owed] = [false, false, 0];

for (const action of ["pointerdown", "pointerup", "click", "keydown", "input"]) {
  addEventListener(action, () => ((nextWrite = push), (hasActed = true)), true);
}

// Clicks can outrun the server. Each that is sent before the last was answered is owed an entry.
const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (message) {
  if (hasActed) {
    owed = isUnanswered ? owed + 1 : 0;
    [hasActed, isUnanswered] = [false, true];
    this.addEventListener("message", () => (isUnanswered = false), { once: true });
  }
  send.call(this, message);
};

history.pushState = history.replaceState = (state, title, address) => {
  if (nextWrite === ignore || new URL(address, location).href === location.href) return;
  nextWrite(state, title, address);
  nextWrite = owed > 0 ? push : replace;
  owed = Math.max(owed - 1, 0);
};

// Has the server show exactly what the address says. Streamlit reads the address on `popstate`, so
// the mark is there only for that moment.
let announcing = false;
function announce(prefix = "") {
  const address = location.href;
  const marked = new URL(address);
  marked.searchParams.set(VISIT, prefix + Math.random().toString(36).slice(2));
  replace({}, "", marked);
  announcing = true;
  dispatchEvent(new PopStateEvent("popstate"));
  announcing = false;
  replace({}, "", address);
  // This entry is right as it stands, and a late answer to something earlier must not change it.
  [nextWrite, owed] = [ignore, 0];
}

addEventListener("popstate", () => announcing || announce());

// Opens a path of the app, such as "/precision?value=1", wherever a proxy has put the app.
function open(path, write) {
  write({}, "", `.${path}`);
  announce();
}
arrayscope.go = (path) => open(path, push);
arrayscope.goInstead = (path) => open(path, replace);
addEventListener("arrayscope-data", ({ detail }) => detail.redirect && open(detail.redirect, replace));

// A link within the page may lead to an earlier address, so it needs the mark too.
addEventListener("click", (event) => {
  const link = event.target.closest?.('a[data-testid="stPageLink-NavLink"]');
  const opensElsewhere = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  if (link?.pathname !== location.pathname || opensElsewhere) return;
  event.preventDefault();
  event.stopPropagation();
  push({}, "", link.href);
  announce(BY_LINK);
  nextWrite = replace; // The server adds what follows a visitor along links, such as projector type.
}, true);

// A restarted server knows nothing of this page, and would drop the visitor's next action.
const app = document.querySelector('[data-testid="stApp"]');
new MutationObserver(() => app.dataset.testConnectionState === "CONNECTED" && announce())
  .observe(app, { attributeFilter: ["data-test-connection-state"] });
