/* Builds elements. Strings only ever become text nodes, so no name can become markup. */

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]> | string} [properties] Or its classes.
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties = {}, ...children) {
    const node = document.createElement(tag);
    Object.assign(node, typeof properties === 'string' ? { className: properties } : properties);
    fill(node, ...children);
    return node;
}

/** @param {Element} node @param {Child[]} children */
export function fill(node, ...children) {
    node.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
}

/** @param {string} text @param {() => void} onclick @param {string} [title] */
export function button(text, onclick, title = '') {
    return element('button', { type: 'button', onclick, title }, text);
}

const ICONS = {
    up: 'M8 13V3M4 7l4-4 4 4',
    down: 'M8 3v10M4 9l4 4 4-4',
    remove: 'M4 4l8 8M12 4l-8 8',
    edit: 'M3 13l.7-3L11 2.7 13.3 5 6 12.3z',
    theme: 'M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2v12M8 5h4.5M8 8h6M8 11h4.5',
    help: 'M5.5 5.5a2.5 2.5 0 1 1 3.5 2.3c-.7.4-1 .8-1 1.7M8 12.2v.3',
    zoomIn: 'M8 3.5v9M3.5 8h9',
    zoomOut: 'M3.5 8h9',
    fit: 'M2 4v8M14 4v8M4.5 8h7M6.5 6l-2 2 2 2M9.5 6l2 2-2 2',
};

/** @param {keyof typeof ICONS} name @param {string} title @param {() => void} action */
export function iconButton(name, title, action) {
    const [image, path] = ['svg', 'path'].map((tag) =>
        document.createElementNS('http://www.w3.org/2000/svg', tag),
    );
    image.setAttribute('viewBox', '0 0 16 16');
    path.setAttribute('d', ICONS[name]);
    image.append(path);
    return element(
        'button',
        { className: 'icon', title, ariaLabel: title, onclick: action },
        image,
    );
}

/**
 * @param {string} label
 * @param {[value: string, text: string][]} options
 * @param {string} value
 * @param {(value: string) => void} choose
 */
export function menu(label, options, value, choose) {
    const node = element('select', { ariaLabel: label, onchange: () => choose(node.value) });
    for (const [key, text] of options) node.append(element('option', { value: key }, text));
    node.value = value;
    return node;
}

/** @param {string} label @param {string} value @param {(value: string) => void} type */
export function field(label, value, type) {
    const node = element('input', { ariaLabel: label, value, spellcheck: false });
    node.oninput = () => type(node.value);
    return node;
}

/** @param {string} label @param {(on: boolean) => void} toggle */
export function checkbox(label, toggle) {
    const box = element('input', { type: 'checkbox', onchange: () => toggle(box.checked) });
    return { box, node: element('label', 'check', box, label) };
}

/** @param {string} colour */
export function swatch(colour) {
    const node = element('i', 'swatch');
    node.style.background = colour;
    return node;
}

/** Where an event is, from the top left of a node. @param {MouseEvent} event @param {Element} node */
export function pointIn(event, node) {
    const box = node.getBoundingClientRect();
    return { x: event.clientX - box.left, y: event.clientY - box.top };
}

/**
 * Follows a pointer until it is released.
 * @param {(event: PointerEvent) => void} move
 * @param {(event: PointerEvent) => void} [release]
 */
export function drag(move, release) {
    const ending = new AbortController();
    const options = { signal: ending.signal };
    addEventListener('pointermove', move, options);
    addEventListener('pointercancel', () => ending.abort(), options);
    addEventListener('pointerup', (event) => (ending.abort(), release?.(event)), options);
}
