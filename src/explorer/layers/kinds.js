/* The kinds of layer. To add one, write its `plot` and give it a row here. */
import { plotHeap } from './heap.js';
import { drawArea, drawLine, drawPoints, drawSegments, drawShades, metricKind } from './metric.js';
import { plotMpi } from './mpi.js';
import { plotPaths } from './paths.js';
import { plotFoundPhases, plotPhases } from './phases.js';
import { plotRanks } from './ranks.js';
import { plotDensity, plotSections } from './sections.js';
import { plotLane, plotWaits } from './waits.js';

/** @import { Pen } from '../base/canvas.js' */
/** @import { TipRow } from '../frame/tooltip.js' */
/** @import { Layer } from '../model/layout.js' */
/** @import { Recording } from '../model/recording.js' */
/** @import { Range, State } from '../model/state.js' */

/**
 * @typedef {object} Scope What a layer is asked to show.
 * @property {Layer} layer
 * @property {Recording} recording
 * @property {number[]} threads
 * @property {Range} view
 * @property {string} hide As --hide.
 * @property {number} width In pixels.
 * @property {(time: number) => number} x
 *
 * @typedef {object} Surface Where it draws. The origin is its top left; the strip's label is at x < 0.
 * @property {Pen} pen
 * @property {number} height
 * @property {number} gutter The label's width.
 * @property {(value: number) => number} y
 * @property {string} phase The selected one.
 * @property {number} picked The picked function, or -1 if it is not of this recording.
 *
 * @typedef {{time: number, y: number, height: number}} Point
 *
 * @typedef {object} Plot
 * @property {{low: number, high: number, format: (value: number) => string}} [axis] Its values' extent.
 * @property {number} [band] Pixels that it takes at the top, which other layers then leave alone.
 * @property {boolean} [writesInGutter]
 * @property {string} [remark] What it leaves out.
 * @property {(surface: Surface) => void} draw
 * @property {(point: Point) => TipRow[]} describe
 * @property {(point: Point, state: State) => Partial<State> | undefined} [click]
 * @property {(point: Point, lane?: string) => Partial<State> | undefined} [doubleClick] `lane` is the owner of the strip's samples.
 *
 * @typedef {object} LayerKind
 * @property {string} title
 * @property {(keyof Layer)[]} uses The settings that matter, beside the recording and the filter.
 * @property {(scope: Scope) => Plot} plot Throws an ExpressionError for a wrong value.
 */

/** @type {Record<string, LayerKind>} */
export const LAYER_KINDS = {
    line: metricKind('Line', drawLine),
    area: metricKind('Area', drawArea),
    segments: metricKind('Segments', drawSegments),
    points: metricKind('Points', drawPoints),
    shades: metricKind('Shades', drawShades),
    samples: { title: 'Samples', uses: ['owner', 'colour', 'axis', 'max'], plot: plotLane },
    waits: { title: 'Waits by reason', uses: ['owner', 'axis', 'max'], plot: plotWaits },
    heap: { title: 'Live heap', uses: ['owner', 'axis', 'max'], plot: plotHeap },
    phases: { title: 'Phases', uses: ['owner'], plot: plotPhases },
    found: { title: 'Found phases', uses: [], plot: plotFoundPhases },
    sections: { title: 'Heat map', uses: ['owner'], plot: plotSections },
    density: { title: 'Heat map of density', uses: ['owner'], plot: plotDensity },
    paths: { title: 'Paths', uses: ['owner'], plot: plotPaths },
    mpi: { title: 'Calls of MPI', uses: ['owner', 'axis', 'max'], plot: plotMpi },
    ranks: { title: 'Ranks', uses: [], plot: plotRanks },
};
