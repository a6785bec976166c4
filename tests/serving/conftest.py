import pytest
from serving.fake_telegram import FakeTelegram
from serving.harness import Bot


@pytest.fixture
def telegram():
    server = FakeTelegram()
    yield server
    server.close()


@pytest.fixture
def start(telegram):
    """Starts a bot, public unless told otherwise, and kills it after the test."""
    bots = []

    def start_bot(**settings):
        bots.append(Bot(telegram, **{"public": True} | settings))
        return bots[-1]

    yield start_bot
    for bot in bots:
        bot.kill()
