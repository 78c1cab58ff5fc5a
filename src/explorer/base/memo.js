/* Memoisation: skips work while its inputs stay the same. */

/**
 * Calls `work` again only when an argument is no longer identical.
 * @template {unknown[]} Inputs
 * @template Result
 * @param {(...inputs: Inputs) => Result} work
 * @returns {(...inputs: Inputs) => Result}
 */
export function memo(work) {
    /** @type {{inputs: Inputs, result: Result} | undefined} */
    let last;
    return (...inputs) => {
        if (!last?.inputs.every((input, i) => input === inputs[i]))
            last = { inputs, result: work(...inputs) };
        return last.result;
    };
}

/**
 * Calls `work` once for each object.
 * @template {object} Key
 * @template Result
 * @param {(key: Key) => Result} work
 * @returns {(key: Key) => Result}
 */
export function oncePer(work) {
    const results = new WeakMap();
    return (key) => {
        if (!results.has(key)) results.set(key, work(key));
        return results.get(key);
    };
}
