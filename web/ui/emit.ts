/** Tells a component's parent. Only `composed` events leave a shadow root, and reach a host page. */
export function emit(from: EventTarget, type: string, detail?: unknown, init?: EventInit): void {
  from.dispatchEvent(new CustomEvent(type, { bubbles: true, detail, ...init }));
}
