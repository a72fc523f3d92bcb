from typing import final

@final
class Call: ...
