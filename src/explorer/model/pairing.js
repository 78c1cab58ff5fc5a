/* Pairs the functions of two recordings. It is the twin of src/analysis/diff/diff.c, and like that
 * judges by the functions that have a self cost in the selection. */
import { memo } from '../base/memo.js';

/** @import { Costs } from './costs.js' */
/** @import { Recording } from './recording.js' */
/** @typedef {Recording['functions'][number]} Named */

const UNNAMED = {
    name: '(unnamed)',
    short: '(unnamed)',
    bare: '(unnamed)',
    calledAs: '(unnamed)',
    module: '',
    home: '',
};

/**
 * Addresses mean nothing in another build. These are the builds with unnamed code that only one
 * side has, provided that each side has some.
 * @param {Named[][]} sides
 */
function unmatchedBuilds(sides) {
    const builds = sides.map((side) => new Set(side.flatMap(({ build }) => build ?? [])));
    const unmatched = builds.map((own, i) => [...own].filter((build) => !builds[1 - i].has(build)));
    return new Set(unmatched.every(({ length }) => length) ? unmatched.flat() : []);
}

/** The names that one side has in two modules. @param {Named[][]} sides */
function ambiguousNames(sides) {
    const names = new Set();
    for (const side of sides) {
        const modules = new Map();
        for (const { name, module } of side) {
            if ((modules.get(name) ?? module) !== module) names.add(name);
            modules.set(name, module);
        }
    }
    return names;
}

const pair = memo(
    (
        /** @type {Named[]} */ first,
        /** @type {Named[]} */ second,
        /** @type {Float64Array[]} */ ...selves
    ) => {
        const sides = [first, second];
        const costly = sides.map((side, i) => side.filter((_, id) => selves[i][id] > 0));
        const [ofCostly, ofCallers] = [costly, sides].map(unmatchedBuilds);
        const ambiguous = ambiguousNames(costly);
        /** @type {Map<string, number>} */
        const numbers = new Map();
        /** @type {Named[]} */
        const named = [];
        const keys = sides.map((side, i) =>
            Uint32Array.from(side, (each, id) => {
                const isMerged = (selves[i][id] > 0 ? ofCostly : ofCallers).has(each.build ?? '');
                const shown = isMerged ? { ...each, ...UNNAMED } : each;
                const key = `${shown.name}\0${ambiguous.has(shown.name) ? shown.module : ''}`;
                if (!numbers.has(key)) numbers.set(key, named.push(shown) - 1);
                return numbers.get(key) ?? 0;
            }),
        );
        return { keys, named };
    },
);

/** For each side, `keys` has each function's place in `named`. @param {Costs} first @param {Costs} second */
export function pairFunctions(first, second) {
    const [a, b] = [first, second].map(({ recording }) => recording.functions);
    return pair(a, b, first.byFunction.self, second.byFunction.self);
}
