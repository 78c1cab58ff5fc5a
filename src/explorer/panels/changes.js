/* The columns of a comparison, which the tables of functions and of phases share. */
import { element } from '../base/dom.js';
import { formatChange, formatShare } from '../base/format.js';
import { numberCell } from '../frame/list.js';

/** @import { ChangeRow, Comparison } from '../model/changes.js' */

/** The first sorts by default. @type {{key: string, title: string, part: 'self' | 'total', field: 'change' | 'old' | 'new'}[]} */
export const CHANGE_COLUMNS = [
    { key: 'change', title: 'Self change', part: 'self', field: 'change' },
    { key: 'old', title: 'Old', part: 'self', field: 'old' },
    { key: 'new', title: 'New', part: 'self', field: 'new' },
    { key: 'totalChange', title: 'Total change', part: 'total', field: 'change' },
    { key: 'oldTotal', title: 'Old', part: 'total', field: 'old' },
    { key: 'newTotal', title: 'New', part: 'total', field: 'new' },
];

export const CHANGE_CAPTION = 'Sampled. A change with ≈ is within noise, as sect diff reckons it.';

/** By size, but changes beyond the noise come first. @param {ChangeRow[]} rows @param {string} order */
export function sortChanges(rows, order) {
    const { part, field } = CHANGE_COLUMNS.find(({ key }) => key === order) ?? CHANGE_COLUMNS[0];
    const rankOf = (/** @type {ChangeRow} */ row) =>
        field === 'change'
            ? 2 * Number(row[part].isSignificant) +
              Number(!row[part].isSignificant && row.total.isSignificant)
            : 0;
    rows.sort(
        (a, b) =>
            rankOf(b) - rankOf(a) ||
            Math.abs(b[part][field]) - Math.abs(a[part][field]) ||
            Math.abs(b.total.change) - Math.abs(a.total.change) ||
            Number(b.own ?? 0) - Number(a.own ?? 0),
    );
}

/** @param {Comparison} comparison @param {ChangeRow} row */
export function changeCells({ costs, other, sign }, row) {
    const { formatCost } = costs.recording;
    const whole = (sign > 0 ? other : costs).total || 1;
    return CHANGE_COLUMNS.map(({ key, part, field }) => {
        const value = row[part][field];
        if (field !== 'change') return numberCell(key, value, formatCost(value));
        const { margin, isSignificant } = row[part];
        const text = value ? `${isSignificant ? '' : '≈ '}${formatChange(value, formatCost)}` : '';
        const finding = !isSignificant ? 'noise' : value > 0 ? 'grew' : 'shrank';
        const cell = numberCell(`share ${finding} ${key}`, value, text);
        cell.style.setProperty('--share', `${(100 * Math.abs(value)) / whole}%`);
        cell.title = `${formatChange(value / whole, formatShare)} of the old total. Noise explains ${formatCost(margin)}.`;
        return cell;
    });
}

/** A heading that sorts its table. @param {(order: string) => void} sort @param {string} order @param {{key: string, title: string}} column */
export function sortingHeading(sort, order, { key, title }) {
    const className = key === 'name' ? key : `number ${key}`;
    const ariaPressed = String(key === order);
    return element('button', { className, ariaPressed, onclick: () => sort(key) }, title);
}
