// Keeps the visitor's key in this tab alone, and hands it back when a reload or a long gap has begun a new session.
export default function ({ data, setTriggerValue }) {
  const kept = () => JSON.parse(sessionStorage.getItem("facecr-visitor"));
  if (kept() && kept().key !== data.key && !data.answered) setTriggerValue("returned", kept());
  else sessionStorage.setItem("facecr-visitor", JSON.stringify(data));

  // A page that reconnects says nothing by itself, so the server would think that its visitor is still away.
  const app = document.querySelector("[data-test-connection-state]");
  window.facecrConnection?.disconnect();
  window.facecrConnection = new MutationObserver(() => {
    if (app.dataset.testConnectionState === "CONNECTED") setTriggerValue("returned", kept());
  });
  window.facecrConnection.observe(app, { attributeFilter: ["data-test-connection-state"] });
}
