/* The language of 'sect timeline': arithmetic over named numbers, where NaN is a gap. Filters add
 * comparisons and phases to it. src/analysis/timeline/expression.c is the twin of this file. */

/**
 * Given a column for each name, it gives the value at one place in them.
 * @typedef {(columns: ArrayLike<number>[], at: number) => number} Formula
 * @typedef {(...operands: number[]) => number} Operation
 */

export class ExpressionError extends Error {}

/* The same limits as 'sect timeline' has. */
const MAX_BYTES = 1000;
const MAX_DEPTH = 32;
const WORD = /[A-Za-z_]\w*/y;

/** @type {Record<string, Operation>} */
const PRODUCTS = { '*': (a, b) => a * b, '/': (a, b) => a / b };
/** @type {Record<string, Operation>} */
const SUMS = { '+': (a, b) => a + b, '-': (a, b) => a - b };
/** @type {Record<string, Operation>} */
const COMPARISONS = {
    '<=': (a, b) => Number(a <= b),
    '>=': (a, b) => Number(a >= b),
    '==': (a, b) => Number(a === b),
    '!=': (a, b) => Number(a !== b),
    '<': (a, b) => Number(a < b),
    '>': (a, b) => Number(a > b),
};
/** @type {Map<string, Operation>} */
const FUNCTIONS = new Map(Object.entries({ abs: Math.abs, min: Math.min, max: Math.max }));

/** A name as an expression must spell it. @param {string} name */
export function quoteName(name) {
    return /^[A-Za-z_]\w*$/.test(name) ? name : `"${name.replace(/["\\]/g, '\\$&')}"`;
}

/** A gap in any operand, division by zero and overflow give a gap. @param {Operation} operation @param {Formula} left @param {Formula} right @returns {Formula} */
function combine(operation, left, right = () => 0) {
    return (columns, at) => {
        const [a, b] = [left(columns, at), right(columns, at)];
        const result = operation(a, b);
        return Number.isFinite(result) && Number.isFinite(a) && Number.isFinite(b) ? result : NaN;
    };
}

class Parser {
    at = 0;
    depth = 0;
    /** @type {Set<number>} */
    used = new Set();

    /** @param {string} source @param {string[]} names @param {string} role @param {string[]} phases */
    constructor(source, names, role, phases) {
        this.phases = phases;
        this.source = source;
        this.names = names;
        this.role = role;
    }

    /** @param {number} place @param {string} cause */
    refusal(place, cause, withNames = false) {
        const column = [...this.source.slice(0, place)].length + 1;
        const list = withNames
            ? `; the names here are ${this.names.map(quoteName).join(', ')}`
            : '';
        return new ExpressionError(
            `in the ${this.role} '${this.source}' at column ${column}: ${cause}${list}`,
        );
    }

    /** Takes what a sticky pattern matches here. @param {RegExp} pattern */
    take(pattern) {
        pattern.lastIndex = this.at;
        const text = pattern.exec(this.source)?.[0] ?? '';
        this.at += text.length;
        return text;
    }

    peek() {
        this.take(/[ \t\r\n]*/y);
        return this.source.charAt(this.at);
    }

    /** @param {string} wanted @param {string} cause */
    expect(wanted, cause) {
        if (this.peek() !== wanted) throw this.refusal(this.at, cause, true);
        this.at++;
    }

    /** Takes one of some signs, if it comes next. @param {Record<string, Operation>} operations */
    operator(operations) {
        this.peek();
        const sign = Object.keys(operations).find((each) => this.source.startsWith(each, this.at));
        this.at += sign?.length ?? 0;
        return sign ? operations[sign] : undefined;
    }

    /** @returns {Formula} */
    number() {
        const start = this.at;
        const value = Number(this.take(/(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?/y));
        if (this.take(/[A-Za-z_.]/y))
            throw this.refusal(start, 'this is not a number: write it as 1000, 0.5 or 1e6');
        if (!Number.isFinite(value)) throw this.refusal(start, 'this number is too large');
        return () => value;
    }

    /** @param {number} start @param {string} name @returns {Formula} */
    name(start, name) {
        const index = this.names.indexOf(name);
        this.used.add(index);
        if (index >= 0) return (columns, at) => columns[index][at];
        const isCut = (/** @type {string} */ each) =>
            each.length > name.length &&
            this.source.startsWith(name, start) &&
            this.source.startsWith(each, start);
        const cause = this.names.some(isCut)
            ? 'this name needs quotes'
            : `this recording has no '${name}'`;
        throw this.refusal(start, cause, true);
    }

    quoted() {
        const start = this.at;
        const text = this.take(/"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'/sy);
        if (!text) throw this.refusal(start, 'this quote is never closed');
        return text.slice(1, -1).replace(/\\(.)/gs, '$1');
    }

    /** One or two operands in parentheses. @param {boolean} hasTwo @returns {Formula[]} */
    group(hasTwo) {
        if (++this.depth > MAX_DEPTH)
            throw this.refusal(this.at, `parentheses can nest ${MAX_DEPTH} deep`);
        this.at++;
        const operands = [this.sum()];
        if (hasTwo) {
            this.expect(',', "expected an operator or ','");
            operands.push(this.sum());
        }
        this.expect(')', "expected an operator or ')'");
        this.depth--;
        return operands;
    }

    operand() {
        const first = this.peek();
        const start = this.at;
        if (first === '(') return this.group(false)[0];
        if (first === '"' || first === "'") return this.name(start, this.quoted());
        if (/^\.?\d/.test(this.source.slice(start, start + 2))) return this.number();
        const word = this.take(WORD);
        if (!word) throw this.refusal(start, "expected a name, a number or '('", true);
        if (this.peek() !== '(') return this.name(start, word);
        const operation = FUNCTIONS.get(word);
        if (!operation) throw this.refusal(start, 'the only functions are abs, min and max');
        const [left, right] = this.group(operation.length === 2);
        return combine(operation, left, right);
    }

    factor() {
        let negative = false;
        for (let sign; (sign = this.operator(SUMS));) negative = negative !== (sign === SUMS['-']);
        const operand = this.operand();
        return negative ? combine(SUMS['-'], () => 0, operand) : operand;
    }

    /** @param {() => Formula} part @param {Record<string, Operation>} operations */
    chain(part, operations) {
        let formula = part();
        for (let operation; (operation = this.operator(operations));)
            formula = combine(operation, formula, part());
        return formula;
    }

    /** @returns {Formula} */
    sum() {
        return this.chain(() => this.chain(() => this.factor(), PRODUCTS), SUMS);
    }

    /** What follows 'phase =='. @returns {Formula} */
    phase() {
        const isQuoted = /["']/.test(this.peek());
        const start = this.at;
        const path = isQuoted ? this.quoted() : this.take(/\S*/y);
        const index = this.phases.indexOf(path);
        if (index < 0) {
            const known = this.phases.map((each, i) => (i ? quoteName(each) : each)).join(', ');
            throw this.refusal(start, `this recording has no phase '${path}'; it has ${known}`);
        }
        const column = this.names.length + index;
        this.used.add(column);
        return (columns, at) => columns[column][at];
    }

    comparison() {
        this.peek();
        if (this.take(/phase(?=\s*[=!]=)/y)) {
            const operation = this.operator(COMPARISONS) ?? COMPARISONS['=='];
            return combine(operation, this.phase(), () => 1);
        }
        const left = this.sum();
        const operation = this.operator(COMPARISONS);
        if (!operation) throw this.refusal(this.at, 'expected one of < <= > >= == !=');
        return combine(operation, left, this.sum());
    }

    /** @returns {Formula} */
    filter() {
        const first = this.comparison();
        this.peek();
        return this.take(/and\b/y) ? combine(Math.min, first, this.filter()) : first;
    }
}

/**
 * Throws an ExpressionError that gives the column, and for an unknown name those that exist.
 * A filter is 1 where it holds. `used` has the names whose columns the formula reads.
 * After the names' columns comes one for each of `phases`, which is 1 where that phase is open.
 * @param {string} source @param {string[]} names @param {'metric' | 'filter'} role @param {string[]} phases
 */
export function parseExpression(source, names, role, phases = []) {
    const bytes = new TextEncoder().encode(source).length;
    if (bytes > MAX_BYTES)
        throw new ExpressionError(
            `a ${role} can be ${MAX_BYTES} bytes long, and this one has ${bytes}: shorten it`,
        );
    const parser = new Parser(source, names, role, phases);
    const formula = role === 'metric' ? parser.sum() : parser.filter();
    parser.expect('', `expected one of + - * /${role === 'metric' ? '' : " or 'and'"}`);
    return { formula, used: parser.used };
}
