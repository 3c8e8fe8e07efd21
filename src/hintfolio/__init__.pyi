from .errors import ClusterError as ClusterError
from .errors import HintfolioError as HintfolioError
from .errors import InputError as InputError
from .errors import LookAheadError as LookAheadError
from .market import Market as Market
from .readers import read_posts as read_posts
from .readers import read_prices as read_prices
