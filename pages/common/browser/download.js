// A click on a download button is also what sends the field that was being typed in. The button
// still holds the file from before, so such a click waits until the page has been drawn again.
const BUTTON = '[data-testid="stDownloadButton"] button';
const LONGEST_WAIT_MS = 3000; // No run follows if the typing changed nothing.
const latestRun = () => document.querySelector("[data-run]")?.dataset.run;
const isAtRest = () => document.querySelector('[data-test-script-state="notRunning"]');
let [isTyping, outdatedRun] = [false, null];

addEventListener("input", () => (isTyping = true), true);
addEventListener("keydown", ({ key }) => (isTyping &&= key !== "Enter"), true);
addEventListener("focusout", () => (isTyping = false), true);
addEventListener("pointerdown", () => (outdatedRun = isTyping ? latestRun() : null), true);

addEventListener("click", async (event) => {
  const [button, outdated] = [event.target.closest?.(BUTTON), outdatedRun];
  outdatedRun = null;
  if (!button || !outdated) return;
  event.stopPropagation();
  const deadline = performance.now() + LONGEST_WAIT_MS;
  while ((latestRun() === outdated || !isAtRest()) && performance.now() < deadline) {
    await new Promise(requestAnimationFrame);
  }
  // The run may have replaced the button.
  const isAlike = (other) => other.textContent === button.textContent;
  (button.isConnected ? button : [...document.querySelectorAll(BUTTON)].find(isAlike))?.click();
}, true);
