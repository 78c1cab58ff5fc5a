/* Keeps the state in the address. Each gesture that changes the selection or the strips is one step
 * of the browser's history, so that Back and Forward undo and redo it. */

/** Browsers refuse to change the address many times a second. */
const ADDRESS_DELAY_MS = 150;

/** Calls `start` as each gesture begins. A drag, a double click or a run of typing is one. @param {() => void} start */
function followGestures(start) {
    /** @type {Record<string, (event: any) => boolean>} */
    const starts = {
        mousedown: ({ detail }) => detail < 2,
        click: ({ detail }) => detail === 0,
        keydown: ({ repeat, target }) => !repeat && !target.matches('input:not([type=checkbox])'),
        change: () => true,
    };
    for (const [type, isStart] of Object.entries(starts))
        addEventListener(type, (event) => isStart(event) && start(), { capture: true });
}

/** Lists are the same if their items are. @param {unknown} a @param {unknown} b */
function isSame(a, b) {
    if (!Array.isArray(a) || !Array.isArray(b)) return a === b;
    return a.length === b.length && a.every((item, i) => item === b[i]);
}

/**
 * Gives the function to call with each change of state.
 * @template {Record<string, unknown>} State
 * @param {(keyof State)[]} steps The fields whose change is a step.
 * @param {(state: State) => string} addressOf
 * @param {() => void} restore Takes the state from the address, which has changed.
 * @returns {(before: State, after: State) => void}
 */
export function followHistory(steps, addressOf, restore) {
    let [timer, hasStepped] = [0, false];
    followGestures(() => (hasStepped = false));
    // This comes at once, and the other a little later. The timer must not fire in between.
    addEventListener('popstate', () => {
        clearTimeout(timer);
        [timer, hasStepped] = [0, false];
    });
    addEventListener('hashchange', restore);
    return (before, after) => {
        if (!hasStepped && steps.some((key) => !isSame(before[key], after[key]))) {
            if (timer) history.replaceState(null, '', addressOf(before));
            history.pushState(null, '', addressOf(after));
            hasStepped = true;
        }
        clearTimeout(timer);
        timer = setTimeout(() => {
            timer = 0;
            history.replaceState(null, '', addressOf(after));
        }, ADDRESS_DELAY_MS);
    };
}
