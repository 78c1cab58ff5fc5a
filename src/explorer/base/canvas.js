/* Drawing: sharp canvases, text that fits, and the theme's colours. */

/** @typedef {CanvasRenderingContext2D} Pen */

/** The series colours, which stay distinct under the common kinds of colour blindness.
 * style/theme.css has their values. */
export const COLOURS = ['blue', 'orange', 'green', 'pink', 'sky', 'red', 'yellow', 'grey'];

/** @param {number} index */
export function nthColour(index) {
    return COLOURS[index % (COLOURS.length - 1)];
}

/** @type {Map<string, string>} */
const known = new Map();

/** Call it when the theme has changed. */
export function forgetColours() {
    known.clear();
}

/** The value of a CSS variable. @param {string} name */
export function themed(name) {
    if (!known.has(name))
        known.set(name, getComputedStyle(document.body).getPropertyValue(`--${name}`).trim());
    return known.get(name) ?? '';
}

/** The eye tells no more steps apart, and each is worked out once. */
const TINT_STEPS = 100;

/** A colour of the theme, `amount` of the way from another. @param {string} name @param {number} amount */
export function tint(name, amount, from = 'surface') {
    const step = Math.round(amount * TINT_STEPS);
    const key = `${name} ${step} ${from}`;
    if (!known.has(key)) {
        const channels = [1, 3, 5].map((at) => {
            const [low, high] = [from, name].map((each) =>
                parseInt(themed(each).slice(at, at + 2), 16),
            );
            return Math.round(low + ((high - low) * step) / TINT_STEPS);
        });
        known.set(key, `rgb(${channels})`);
    }
    return known.get(key) ?? '';
}

/** From light to dark, or the reverse in the dark theme. @param {number} level From 0 to 1. */
export function heat(level) {
    const stop = Math.min(Math.floor(level * 4), 3);
    return tint(`heat-${stop + 1}`, level * 4 - stop, `heat-${stop}`);
}

/** Sizes and clears a canvas. @param {HTMLCanvasElement} canvas @param {number} width @param {number} height */
export function penFor(canvas, width, height) {
    const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== across || canvas.height !== down)
        Object.assign(canvas, { width: across, height: down });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    const pen = /** @type {Pen} */ (canvas.getContext('2d'));
    pen.reset();
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${themed('font')}`;
    /* Some fonts would turn the x of 0x10 into a multiplication sign. */
    pen.textRendering = 'optimizeSpeed';
    pen.textBaseline = 'middle';
    return pen;
}

/** Writes as much of a text as fits. @param {Pen} pen @param {string} text @param {number} x @param {number} y @param {number} room */
export function writeFitted(pen, text, x, y, room) {
    if (room < 18) return;
    let shown = text.slice(0, room / 3);
    for (let kept = shown.length, width; (width = pen.measureText(shown).width) > room;) {
        kept = Math.min(kept - 1, Math.floor((kept * room) / width));
        if (kept < 2) return;
        shown = `${text.slice(0, kept)}…`;
    }
    pen.fillText(shown, x, y);
}

/**
 * Writes a qualified name, and drops its outer scopes until it fits.
 * @param {Pen} pen @param {string} name @param {number} x @param {number} y @param {number} room
 */
export function writeName(pen, name, x, y, room) {
    if (room < 18) return;
    const parts = name.split('::');
    let shown = name;
    for (
        let kept = Math.min(parts.length - 1, 8);
        kept > 0 && pen.measureText(shown).width > room;
        kept--
    )
        shown = `${kept > 1 ? '…' : ''}${parts.slice(-kept).join('::')}`;
    writeFitted(pen, shown, x, y, room);
}

/** @param {Pen} pen @param {number} x @param {number} y @param {number} width @param {number} height */
export function fillBox(pen, x, y, width, height) {
    if (width < 6) return pen.fillRect(x, y, width, height);
    pen.beginPath();
    pen.roundRect(x, y, width, height, 2);
    pen.fill();
}
