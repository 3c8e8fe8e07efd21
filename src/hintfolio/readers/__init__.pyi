from .checks import Finding as Finding
from .checks import check_data as check_data
from .checks import check_posts as check_posts
from .positions import read_positions as read_positions
from .posts import read_posts as read_posts
from .prices import read_prices as read_prices
