// Each address is a page of its own, so reloading and going back need no code.
import { HOME } from "./api.js";
import { listPage } from "./list.js";
import { runPage } from "./run.js";
import { startPage } from "./start.js";

const page = location.pathname.replace(HOME, "/").slice(1); // the printed link is outside HOME
const [section, id] = page.split("/");
history.replaceState(history.state, "", HOME + page + location.hash); // the cookie has the token
addEventListener("pageshow", (event) => event.persisted && location.reload());
document.querySelector(`nav a[href="${id ? "none" : HOME + section}"]`)?.setAttribute("aria-current", "page");

const main = document.querySelector("main");
if (id) runPage(main, id);
else if (section) listPage(main);
else startPage(main);
