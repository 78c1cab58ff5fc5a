/* The key to a layer's colours, under its strip's name. */
import { themed, writeFitted } from '../base/canvas.js';

/** @import { Surface } from './kinds.js' */

const TOP = 22;
const ROW = 14;

/** The height of a strip with room for the key. @param {number} entries */
export function keyHeight(entries, columns = 1) {
    return Math.max(TOP + ROW * Math.ceil(entries / columns) + 2, 54);
}

/** @param {Surface} surface @param {{name: string, colour: string}[]} entries */
export function drawKey({ pen, gutter }, entries, columns = 1) {
    const width = (gutter - 12) / columns;
    entries.forEach(({ name, colour }, i) => {
        const left = 12 - gutter + (i % columns) * width;
        const middle = TOP + (Math.floor(i / columns) + 0.5) * ROW;
        pen.fillStyle = themed(colour);
        pen.fillRect(left, middle - 4, 8, 8);
        pen.fillStyle = themed('muted');
        writeFitted(pen, name, left + 14, middle, width - 22);
    });
}
