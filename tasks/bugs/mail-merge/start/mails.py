from merge import render

CONFIRMATION = (
    "<p>Dear {{name}}, you wrote:</p><blockquote>{{message}}</blockquote>"
    "<p>Sorry for the trouble. {{coupon}} takes 10% off your next order.</p>{{footer|raw}}"
)
FOOTER = "<hr><small>The support team</small>"


def confirmation(name: str, message: str, coupon: str) -> str:
    return render(CONFIRMATION, {"name": name, "message": message, "coupon": coupon, "footer": FOOTER})
