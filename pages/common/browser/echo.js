// Streamlit reports each step of a run to the page that frames it. With no frame it hears its own
// reports, and spends a tenth of the run on finding that they do not come from a host it trusts.
if (parent === window) {
  const post = postMessage.bind(window);
  window.postMessage = (message, ...options) => message?.stCommVersion || post(message, ...options);
}
