/* The time axis, and above it the whole run with the part that is in view. */
import { penFor, themed, tint } from '../base/canvas.js';
import { drag, element, iconButton, pointIn } from '../base/dom.js';
import { formatMoment } from '../base/format.js';
import { memo } from '../base/memo.js';
import { extent } from '../base/numbers.js';
import { show, zoomBy } from '../model/state.js';
import { ticksFor } from './plots.js';

/** @import { Pen } from '../base/canvas.js' */
/** @import { Recording } from '../model/recording.js' */
/** @import { App } from '../model/state.js' */
/** @import { Scene } from './plots.js' */

const MAP_HEIGHT = 16;
const HEIGHT = 38;
const BIN_PIXELS = 4;

const activity = memo(
    (
        /** @type {Recording} */ { samples },
        /** @type {number} */ duration,
        /** @type {number} */ count,
    ) => {
        const bins = new Float64Array(count);
        const { time, cost } = samples;
        for (let i = 0; i < time.length; i++) bins[((time[i] / duration) * count) | 0] += cost[i];
        const { high } = extent(bins);
        return bins.map((value) => value / (high || 1));
    },
);

/** @param {Pen} pen @param {App} app @param {number} width */
function drawMap(pen, { recordings, duration, state }, width) {
    const bins = activity(recordings[state.recording], duration, Math.ceil(width / BIN_PIXELS));
    const [left, right] = state.view.map((time) => (time / duration) * width);
    const zoomed = right - left < width - 0.5;
    pen.fillStyle = tint('grey', 0.3);
    bins.forEach((level, i) =>
        pen.fillRect(i * BIN_PIXELS, MAP_HEIGHT, BIN_PIXELS, Math.round(level * (3 - MAP_HEIGHT))),
    );
    if (!zoomed) return;
    pen.fillStyle = pen.strokeStyle = themed('accent');
    pen.strokeRect(
        Math.round(left) + 0.5,
        0.5,
        Math.max(Math.round(right - left) - 1, 1),
        MAP_HEIGHT - 1,
    );
    pen.globalAlpha = 0.25;
    pen.fillRect(left, 0, right - left, MAP_HEIGHT);
    pen.globalAlpha = 1;
}

/** @param {Pen} pen @param {Scene} scene */
function drawTicks(pen, { view, width, x }) {
    const { step, times } = ticksFor(view, width);
    for (const time of times) {
        const [at, text] = [Math.round(x(time)), formatMoment(time, step)];
        pen.fillStyle = themed('border');
        pen.fillRect(at, MAP_HEIGHT + 4, 1, HEIGHT);
        pen.fillStyle = themed('muted');
        if (at + 5 + pen.measureText(text).width < width) pen.fillText(text, at + 5, HEIGHT - 10);
    }
}

/** @param {App} app */
export function createRuler(app) {
    const canvas = element('canvas', { title: 'Drag to move the view' });
    const controls = element(
        'div',
        'label',
        iconButton('zoomIn', 'Zoom in (W)', () => zoomBy(app, 0.5)),
        iconButton('zoomOut', 'Zoom out (S)', () => zoomBy(app, 2)),
        iconButton('fit', 'Show the whole run (0)', () => show(app, [0, app.duration])),
    );
    canvas.onpointerdown = (start) => {
        const [from, to] = app.state.view;
        const point = pointIn(start, canvas);
        const onMap = point.y < MAP_HEIGHT;
        const perPixel = (onMap ? app.duration : from - to) / canvas.clientWidth;
        const jump = onMap ? point.x * perPixel - (from + to) / 2 : 0;
        const move = (/** @type {PointerEvent} */ { clientX }) => {
            const shift = jump + (clientX - start.clientX) * perPixel;
            show(app, [from + shift, to + shift]);
        };
        move(start);
        drag(move);
    };
    return {
        node: element('div', 'ruler', controls, canvas),
        /** @param {Scene} scene */
        render(scene) {
            const pen = penFor(canvas, scene.width, HEIGHT);
            drawMap(pen, app, scene.width);
            drawTicks(pen, scene);
        },
    };
}
