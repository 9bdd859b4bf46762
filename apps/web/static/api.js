// The server. A refusal is an Error with the `field` that it belongs at, if any.

const GONE = "The app does not answer. Start convener ui again, and open its new link. Your runs are saved.";

export async function api(method, path, body) {
  const content = body instanceof Blob ? body : JSON.stringify(body);
  const response = await fetch(`/api/${path}`, { method, body: content }).catch(() => {
    throw new Error(GONE);
  });
  const isJson = response.headers.get("Content-Type") === "application/json";
  const reply = isJson ? await response.json() : { error: await response.text() };
  if (!response.ok) throw Object.assign(new Error(reply.error), { field: reply.field });
  return reply;
}

/** Calls `take` with each batch of a run's events, and `lost` with a message while there is no connection. */
export function watch(id, take, lost) {
  let source, isRunning;
  // A browser has six connections for all of its tabs.
  const rest = () => document.hidden && !isRunning && source.close();
  const connect = () => {
    source = new EventSource(`/api/runs/${id}/events`);
    source.onopen = () => lost("");
    source.onerror = () => lost(GONE);
    source.onmessage = ({ data }) => {
      const batch = JSON.parse(data);
      for (const { event, status } of batch) if (event === "run") isRunning = status === "running";
      if (batch[0].event === "gone") source.close();
      take(batch);
      rest();
    };
  };
  document.addEventListener("visibilitychange", () => (source.readyState === source.CLOSED ? connect() : rest()));
  addEventListener("beforeunload", () => (source.onerror = null));
  connect();
}
