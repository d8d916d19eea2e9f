// Keeps the visitor's key in this tab alone, and hands it back when a reload or a long gap has begun a new session.
export default function ({ data, setTriggerValue }) {
  const kept = JSON.parse(sessionStorage.getItem("facecr-visitor"));
  if (kept && kept.key !== data.key && !data.answered) setTriggerValue("returned", kept);
  else sessionStorage.setItem("facecr-visitor", JSON.stringify(data));
}
