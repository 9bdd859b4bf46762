// Each address is a page of its own, so reloading and going back need no code.
import { listPage } from "./list.js";
import { runPage } from "./run.js";
import { startPage } from "./start.js";

const [, section, id] = location.pathname.split("/");
history.replaceState(history.state, "", location.pathname + location.hash); // the cookie has the token
addEventListener("pageshow", (event) => event.persisted && location.reload());
document.querySelector(`nav a[href="${id ? "none" : `/${section}`}"]`)?.setAttribute("aria-current", "page");

const main = document.querySelector("main");
if (id) runPage(main, id);
else if (section) listPage(main);
else startPage(main);
