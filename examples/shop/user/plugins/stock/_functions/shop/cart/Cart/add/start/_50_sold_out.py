from hookpoint import Fail, extension


@extension(guard=True)
def sold_out(item: str) -> None:
    if item == "teapot":
        raise Fail("teapots are sold out")
