// Leaving a field for a download button is also what sends its text. The button still holds the
// file from before, so a press that soon waits until the page has been drawn again.
const BUTTON = '[data-testid="stDownloadButton"] button';
const LONGEST_WAIT_MS = 3000; // No run follows if the typing changed nothing.
const latestRun = () => document.querySelector("[data-run]")?.dataset.run;
const isAtRest = () => document.querySelector('[data-test-script-state="notRunning"]');
let [isTyping, outdatedRun, deadline] = [false, null, 0];
const isOutdated = () =>
  performance.now() < deadline && (latestRun() === outdatedRun || !isAtRest());

function noteSending() {
  if (isTyping) [outdatedRun, deadline] = [latestRun(), performance.now() + LONGEST_WAIT_MS];
  isTyping = false;
}

addEventListener("input", () => (isTyping = true), true);
addEventListener("keydown", ({ key }) => key === "Enter" && noteSending(), true);
addEventListener("focusout", noteSending, true);

addEventListener("click", async (event) => {
  const button = event.target.closest?.(BUTTON);
  if (!button || !isOutdated()) return;
  event.stopPropagation();
  while (isOutdated()) await new Promise(requestAnimationFrame);
  // The run may have replaced the button.
  const isAlike = (other) => other.textContent === button.textContent;
  (button.isConnected ? button : [...document.querySelectorAll(BUTTON)].find(isAlike))?.click();
}, true);
