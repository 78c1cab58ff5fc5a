/* Sets two metrics against each other, with a point for each slice of the time in view. */
import { penFor, themed } from '../base/canvas.js';
import { element, field, fill, pointIn } from '../base/dom.js';
import { formatCount, formatDuration, formatSpan } from '../base/format.js';
import { memo } from '../base/memo.js';
import { extent, indices, pearson, roundBound, roundStep, spearman } from '../base/numbers.js';
import { hideTip, showTip } from '../frame/tooltip.js';
import { phaseColour } from '../layers/phases.js';
import { basisOf, formatterFor, measure, problemWith, slicesFor } from '../model/metrics.js';
import { ownerTitle, resolveOwner } from '../model/owners.js';
import { phasesUnder, sampleSpan } from '../model/recording.js';

/** @import { Pen } from '../base/canvas.js' */
/** @import { Recording } from '../model/recording.js' */
/** @import { App, Part, Range } from '../model/state.js' */
/** @typedef {{x: number, y: number, span: Range, phase: number}} Dot */

/* More points would only cover each other. */
const MOST_SLICES = 2000;
const REACH_PIXELS = 10;
const MARGINS = { left: 64, right: 28, top: 12, bottom: 26 };

/** The phase with most of the cost in a span. @param {Recording} recording @param {number[]} threads @param {Range} span */
function mainPhase(recording, threads, span) {
    if (recording.phases.length === 1) return 0;
    const costs = new Float64Array(recording.phases.length);
    const { phase, cost } = recording.samples;
    for (const thread of threads)
        for (let [i, end] = sampleSpan(recording, thread, span); i < end; i++)
            costs[phase[i]] += cost[i];
    return costs.indexOf(extent(costs).high);
}

/** @param {Recording} recording @param {string} owner @param {Range} view @param {string} x @param {string} y */
function gather(recording, owner, view, x, y) {
    const sources = [x, y].map((value) => ({ owner, value, filter: '' }));
    const problem = sources.map((source) => problemWith(recording, source)).find(Boolean);
    const slices = slicesFor(recording, view, MOST_SLICES);
    const { start, step } = slices;
    const [xs, ys] = sources.map((source) => (problem ? [] : measure(recording, source, slices)));
    const { threads } = resolveOwner(recording, owner);
    /** @type {Dot[]} */
    const dots = indices(xs.length)
        .filter((i) => !Number.isNaN(xs[i] + ys[i]))
        .map((i) => {
            const span = /** @type {Range} */ ([start + i * step, start + (i + 1) * step]);
            return { x: xs[i], y: ys[i], span, phase: mainPhase(recording, threads, span) };
        });
    return { dots, step, problem };
}

/** @param {number[]} values @param {number} from @param {number} to In pixels. */
function axisFor(values, from, to) {
    const ends = extent(values);
    const [low, high] = [roundBound(ends.low * 1.02), roundBound(ends.high * 1.02) || 1];
    const step = roundStep((high - low) / Math.max(Math.abs(to - from) / 70, 2));
    const first = Math.ceil(low / step);
    const ticks = indices(Math.floor(high / step + 1e-9) - first + 1).map(
        (i) => (first + i) * step,
    );
    return {
        from,
        to,
        ticks,
        place: (/** @type {number} */ value) => from + ((value - low) / (high - low)) * (to - from),
    };
}

/** @param {Pen} pen @param {ReturnType<typeof axisFor>[]} axes @param {string[]} expressions */
function drawAxes(pen, [across, up], expressions) {
    const [formatX, formatY] = expressions.map(formatterFor);
    pen.fillStyle = themed('grid');
    for (const tick of across.ticks)
        pen.fillRect(Math.round(across.place(tick)), up.to, 1, up.from - up.to);
    for (const tick of up.ticks)
        pen.fillRect(across.from, Math.round(up.place(tick)), across.to - across.from, 1);
    pen.fillStyle = themed('muted');
    pen.textAlign = 'center';
    for (const tick of across.ticks) pen.fillText(formatX(tick), across.place(tick), up.from + 14);
    pen.textAlign = 'right';
    for (const tick of up.ticks) pen.fillText(formatY(tick), across.from - 8, up.place(tick));
}

/** @param {Dot[]} dots */
function correlations(dots) {
    const [xs, ys] = [dots.map(({ x }) => x), dots.map(({ y }) => y)];
    return Object.entries({ Pearson: pearson, Spearman: spearman }).map(([name, correlate]) => {
        const value = dots.length > 2 ? correlate(xs, ys) : NaN;
        const text = `${name} ${Number.isNaN(value) ? 'undefined' : value.toFixed(2)}`;
        return element('data', { className: name.toLowerCase(), value: String(value) }, text);
    });
}

/** @param {App} app @returns {Part} */
export function createScatter(app) {
    const canvas = element('canvas', { role: 'img', ariaLabel: 'Scatter plot' });
    const stage = element('div', 'scatter', canvas);
    const caption = element('div', 'caption');
    const inputs = {
        x: field('Across', '', (x) => app.update({ x })),
        y: field('Up', '', (y) => app.update({ y })),
    };
    const bar = element(
        'div',
        'bar plain',
        element('label', {}, 'Up', inputs.y),
        element('label', {}, 'Across', inputs.x),
    );
    /** @type {{dot: Dot, left: number, top: number}[]} */
    let placed = [];

    const dotsFor = memo(gather);
    const paint = memo(
        (
            /** @type {ReturnType<typeof gather>} */ { dots, step, problem },
            /** @type {number} */ width,
            /** @type {number} */ height,
            /** @type {unknown[]} */ ..._others
        ) => {
            const { x, y, range, phase, owner } = app.state;
            const recording = app.recordings[app.state.recording];
            const pen = penFor(canvas, width, height);
            const across = axisFor(
                dots.map((dot) => dot.x),
                MARGINS.left,
                width - MARGINS.right,
            );
            const up = axisFor(
                dots.map((dot) => dot.y),
                height - MARGINS.bottom,
                MARGINS.top,
            );
            drawAxes(pen, [across, up], [x, y]);
            const takesPhase = phasesUnder(recording, phase);
            const isTaken = (/** @type {Dot} */ dot) =>
                takesPhase[dot.phase] &&
                (!range || (dot.span[1] > range[0] && dot.span[0] < range[1]));
            placed = dots.map((dot) => ({ dot, left: across.place(dot.x), top: up.place(dot.y) }));
            for (const { dot, left, top } of placed) {
                pen.globalAlpha = isTaken(dot) ? 0.7 : 0.1;
                pen.fillStyle = themed(
                    recording.phases.length > 1 ? phaseColour(dot.phase) : 'blue',
                );
                pen.beginPath();
                pen.arc(left, top, 3, 0, 2 * Math.PI);
                pen.fill();
            }
            const taken = dots.filter(isTaken);
            const about = `${problem ?? basisOf(recording, x, y)}: ${formatCount(taken.length, 'slice')} of ${formatDuration(step)}, ${ownerTitle(recording, owner)}`;
            if (problem)
                fill(caption, element('span', { className: 'problem', title: problem }, problem));
            else
                fill(
                    caption,
                    element('span', {}, about),
                    element('span', 'spacer'),
                    ...correlations(taken),
                );
        },
    );

    /** @param {MouseEvent} event */
    function dotAt(event) {
        const { x, y } = pointIn(event, canvas);
        const distances = placed.map(({ left, top }) => Math.hypot(left - x, top - y));
        return placed[distances.indexOf(Math.min(REACH_PIXELS, ...distances))]?.dot;
    }
    canvas.onpointerleave = hideTip;
    canvas.onclick = (event) => app.update({ range: dotAt(event)?.span ?? null });
    canvas.onpointermove = (event) => {
        const dot = dotAt(event);
        if (!dot) return hideTip();
        const { x, y, recording } = app.state;
        showTip(event, formatSpan(...dot.span), [
            { label: y, value: formatterFor(y)(dot.y) },
            { label: x, value: formatterFor(x)(dot.x) },
            ...(dot.phase
                ? [{ label: 'mostly in', value: app.recordings[recording].phases[dot.phase].path }]
                : []),
            { note: 'Click to select this slice.' },
        ]);
    };
    return {
        node: element('div', 'column', bar, stage, caption),
        render() {
            const { recording, owner, view, range, phase, x, y } = app.state;
            for (const key of /** @type {const} */ (['x', 'y']))
                if (inputs[key].value !== app.state[key]) inputs[key].value = app.state[key];
            const gathered = dotsFor(app.recordings[recording], owner, view, x, y);
            paint(
                gathered,
                stage.clientWidth,
                stage.clientHeight,
                range,
                phase,
                document.documentElement.dataset.theme,
            );
        },
    };
}
