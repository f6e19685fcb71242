import { controls } from "./controls.ts";
import { layout } from "./layout.ts";
import { states } from "./states.ts";
import { text } from "./text.ts";

/** What every component starts from. */
export const base = [text, layout, controls, states];
