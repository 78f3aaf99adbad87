from django import template

from clinic_app.accounts.idle import seconds_left

register = template.Library()
register.simple_tag(seconds_left)
