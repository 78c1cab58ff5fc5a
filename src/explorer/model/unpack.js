/* Reads what src/analysis/page/columns.c printed. */

/** @typedef {Uint32Array | Float32Array | Float64Array} Column */

/** @param {string} text */
function fromBase64(text) {
    if ('fromBase64' in Uint8Array) return /** @type {any} */ (Uint8Array).fromBase64(text);
    const raw = atob(text);
    const bytes = new Uint8Array(raw.length);
    for (let i = 0; i < raw.length; i++) bytes[i] = raw.charCodeAt(i);
    return bytes;
}

/**
 * @template {Float64Array | Uint32Array} Values
 * @param {Uint8Array} bytes @param {Values} values
 */
function readNumbers(bytes, values) {
    for (let i = 0, at = 0; i < values.length; i++) {
        let byte = bytes[at++];
        let value = byte & 127;
        for (let weight = 128; byte > 127; weight *= 128) {
            byte = bytes[at++];
            value += (byte & 127) * weight;
        }
        values[i] = value;
    }
    return values;
}

/** @param {Float64Array} values */
function undoSteps(values) {
    for (let i = 0, sum = 0; i < values.length; i++) {
        const half = Math.floor(values[i] / 2);
        values[i] = sum += half * 2 === values[i] ? half : -half - 1;
    }
    return values;
}

/** @param {Uint32Array} bits */
function undoChanges(bits) {
    for (let i = 1; i < bits.length; i++) bits[i] ^= bits[i - 1];
    return new Float32Array(bits.buffer);
}

/** @param {Uint8Array} bytes @param {string} packing @param {number} count */
function readColumn(bytes, packing, count) {
    if (packing === 'step') return undoSteps(readNumbers(bytes, new Float64Array(count)));
    const values = readNumbers(bytes, new Uint32Array(count));
    return packing === 'real' ? undoChanges(values) : values;
}

/** Each column is read when it is first used, so a cost that is not shown takes no time.
 * @param {string} text @returns {Promise<{head: any, columns: Record<string, Column>}>} */
export async function unpack(text) {
    const stream = new Blob([fromBase64(text)]).stream();
    const inflated = new Response(stream.pipeThrough(new DecompressionStream('deflate')));
    const bytes = new Uint8Array(await inflated.arrayBuffer());
    let at = bytes.indexOf(0) + 1;
    const head = JSON.parse(new TextDecoder().decode(bytes.subarray(0, at - 1)));
    /** @type {Record<string, Column>} */
    const columns = {};
    for (const [name, packing, count, size] of head.columns) {
        const packed = bytes.subarray(at, (at += size));
        function get() {
            const value = readColumn(packed, packing, count);
            Object.defineProperty(columns, name, { value });
            return value;
        }
        Object.defineProperty(columns, name, { get, configurable: true });
    }
    return { head, columns };
}
