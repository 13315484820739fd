// The function for a component to return, which calls `cleanUp` once `parent` has left the page.
// Streamlit also calls it while the component stays, whenever newer data overtakes a drawing.
function whenRemoved(parent, cleanUp) {
  return () => {
    if (!parent.isConnected) cleanUp();
  };
}
