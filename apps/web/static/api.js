// The server. A refusal is an Error whose `mistakes` are by field, and under "" for the request as a whole.

/** The path that the app is under. The token's cookie goes nowhere else. */
export const HOME = new URL("..", import.meta.url).pathname;

const GONE = "The app does not answer. Start convener ui again, and open its new link. Your runs are saved.";
const [BRISK, SLOW, PATIENCE] = [100, 1000, 30_000]; // milliseconds

export const refusal = (mistakes) => Object.assign(new Error(Object.values(mistakes).join(" ")), { mistakes });

export async function api(method, path, body, signal) {
  const content = body instanceof Blob ? body : JSON.stringify(body);
  const response = await fetch(`${HOME}api/${path}`, { method, body: content, signal }).catch(() => {
    throw Object.assign(refusal({ "": GONE }), { isGone: true });
  });
  if (response.headers.get("Content-Type") !== "application/json") throw refusal({ "": await response.text() });
  const reply = await response.json();
  if (!response.ok) throw refusal(reply.mistakes);
  return reply;
}

/** Calls `take` with each batch of a run's events, and `lost` with what stands in the way. Returns "look now". */
export function watch(id, take, lost) {
  let cursor = "";
  let pause = BRISK;
  let wake;

  async function look() {
    const path = `runs/${id}/events?cursor=${encodeURIComponent(cursor)}`;
    const news = await api("GET", path, undefined, AbortSignal.timeout(PATIENCE)).catch((error) => error);
    if (news instanceof Error) return lost(news);
    lost(null);
    cursor = news.cursor;
    if (!news.events.length) return;
    pause = document.hidden ? SLOW : BRISK;
    take(news.events);
  }

  (async () => {
    for (;;) {
      const woken = new Promise((resolve) => (wake = resolve));
      pause = Math.min(1.3 * pause, SLOW); // while nothing happens
      await look().catch(reportError);
      await Promise.race([woken, new Promise((resolve) => setTimeout(resolve, pause))]);
    }
  })();
  return (afresh) => {
    if (afresh) cursor = "";
    wake();
  };
}
