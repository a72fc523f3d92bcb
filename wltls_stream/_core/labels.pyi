from typing import final

@final
class Labels: ...
