# The broker's address comes from RABBITMQ_URL. Each key here can be set as a variable too, such as PAYMENTS_CURRENCY.
payments:
  currency: EUR
