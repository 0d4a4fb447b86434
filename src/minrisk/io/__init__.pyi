from .tables.labelled import read_labelled as read_labelled
from .tables.labelled import read_rows as read_rows
from .tables.loss_file import read_loss as read_loss
from .tables.reader import read_table as read_table
from .tables.writing import write_table as write_table
