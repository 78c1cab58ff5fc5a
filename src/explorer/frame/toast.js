/* A passing message, which may offer something to do. */
import { button, element } from '../base/dom.js';

/** @param {string} message @param {{title: string, action: () => void}} [offer] */
export function tell(message, offer) {
    document.querySelector('.toast')?.remove();
    const node = element(
        'p',
        { className: 'toast', role: 'alert', onclick: () => node.remove() },
        message,
        offer && button(offer.title, offer.action),
    );
    node.onanimationend = () => node.remove();
    document.body.append(node);
}
